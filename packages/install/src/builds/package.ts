import { join } from "node:path";

export const PACKAGE_ROOT = join(import.meta.dir, "../../../..");

/** What `init` has compiled from this copy of the package. Any of it may be deleted, and it goes with the package. */
export const BUILD_CACHE = join(PACKAGE_ROOT, "node_modules/.cache/abreast");
