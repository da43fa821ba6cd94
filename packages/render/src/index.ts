export { renderBox, renderOverview } from "./box.ts";
export type { CommandFormat } from "./command-format.ts";
export { renderContext } from "./context.ts";
export { describeEvent, type Incident, incidentOf, renderLogLine } from "./events.ts";
export { renderCopies, renderList, renderWho } from "./listings.ts";
export {
  type Alternatives,
  renderPastLimit,
  renderRefusal,
  renderRejection,
  renderRemark,
  renderWait,
  renderWarning,
} from "./refusals.ts";
export type * from "./report/model.ts";
export { renderReport } from "./report/page.ts";
export { BOUNCE_OPENING, BOX_TITLE, renderBounce } from "./ritual.ts";
export { aligned, oneLine, plural, quoted, quotedFiles, quotedPath, quotedPaths } from "./text.ts";
export { clock, dateAndTime, elapsed } from "./time.ts";
export { type Board, renderBoard, renderIncident, renderSessionLines, type WatchedSession } from "./watch.ts";
