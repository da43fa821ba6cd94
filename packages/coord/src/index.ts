export * from "./signal.ts";
export type * from "./view.ts";
