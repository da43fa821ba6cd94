export type { Adapter, ContextUse, Delivery, Environment, Host } from "./adapter.ts";
export { adapterFor, adapters } from "./clients.ts";
export type { Json, JsonObject, Liberty, Probe, Wiring } from "./wiring.ts";
