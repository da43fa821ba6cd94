export type { Adapter, ContextUse, Delivery, Environment, Host } from "./adapter.ts";
export { adapterFor, adapters } from "./clients.ts";
export { applyEdit } from "./edits.ts";
export { CRASH_ALERT } from "./fail-open.ts";
export type { Liberty, PluginWiring, SettingsWiring } from "./wiring.ts";
