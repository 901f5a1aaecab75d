"""The routes under ``api/digits``."""

from fastapi import APIRouter

router = APIRouter()
