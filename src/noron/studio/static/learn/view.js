import { mountGallery } from "./gallery.js";
import { mountLesson } from "./lesson.js";

export const mount = (root, context) => (context.path.length ? mountLesson(root, context) : mountGallery(root, context));
