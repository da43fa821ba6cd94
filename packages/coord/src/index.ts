export type { Event, EventOf } from "@abreast/events-v3";
export { judge, judgeWrites } from "./claims/judge.ts";
export { settleAll, settleFor } from "./claims/settle.ts";
export { type Conflict, isAuthor } from "./claims/standing.ts";
export { distinct, fileKey, holdings, pathsByHolder } from "./files.ts";
export { isWrite } from "./fold/claims.ts";
export { oldestNeeded, projection } from "./fold/projection.ts";
export { joinAs } from "./hook/arrival.ts";
export { type Decision, decide, type Hook, isBoundary } from "./hook/decide.ts";
export { type News, newsFor } from "./hook/news.ts";
export type { Remark } from "./hook/remarks.ts";
export type { Objection } from "./hook/request.ts";
export { isValidName } from "./names.ts";
export type { Peer, PeerTable, Subtable } from "./peers.ts";
export { type Plan, planSchema, type Touch } from "./plan.ts";
export { endDeadSessions } from "./reconciler.ts";
export { applyRequest, type Request, requestSchema } from "./requests.ts";
export { assess, type Resources, type Sample } from "./resources.ts";
export type { Rejection, Result } from "./result.ts";
export {
  answersTo,
  type Identity,
  inSameGroup,
  instanceId,
  intentOf,
  isLive,
  labelOf,
  lineage,
  sessionsCalled,
  sessionsNotEnded,
} from "./session.ts";
export { DEFAULT_SETTINGS, GUARD_MODES, RITUAL_MODES, type Settings } from "./settings.ts";
export {
  type Capabilities,
  type Reply,
  type ReportedCall,
  type Signal,
  type SignalOf,
  signalSchema,
} from "./signal.ts";
export {
  type Overview,
  overviewOf,
  type Status,
  type Summary,
  statusOf,
  summariesOf,
  summaryOf,
  type Whereabouts,
  whereaboutsOf,
} from "./summaries.ts";
export { ABSENT, Transaction, type World } from "./transaction.ts";
export type * from "./view.ts";
export { advanceWait, awaitedBy, type Waiter, type WaitProgress } from "./waits.ts";
