export type { Diagnostic } from "./diagnostic.ts";
export type { Disk } from "./disk.ts";
export { StoreError } from "./errors.ts";
export * from "./event.ts";
export { initialiseStore } from "./format.ts";
export { isId } from "./ids.ts";
export type { Draft, Projection } from "./projection.ts";
export { Store, type StoreOptions } from "./store.ts";
export { systemDisk } from "./system-disk.ts";
