export type { Adapter, ContextUse, Delivery, Environment, Host } from "./adapter.ts";
export { adapterFor, adapters } from "./clients.ts";
export type { Liberty, Wiring } from "./wiring.ts";
