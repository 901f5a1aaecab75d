"""The routes under ``api/learn``."""

from fastapi import APIRouter

router = APIRouter()
