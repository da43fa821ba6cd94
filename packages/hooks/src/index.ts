export type { Adapter, ContextUse, Delivery, Environment, Host, TextEdit } from "./adapter.ts";
export { adapterFor, adapters } from "./clients.ts";
export { applyEdit } from "./edits.ts";
export type { Liberty, Wiring } from "./wiring.ts";
