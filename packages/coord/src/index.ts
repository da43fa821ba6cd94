export * from "./files.ts";
export * from "./fold/projection.ts";
export * from "./session.ts";
export * from "./settings.ts";
export * from "./signal.ts";
export type * from "./view.ts";
