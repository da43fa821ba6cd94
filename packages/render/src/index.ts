export { renderBox, renderOverview } from "./box.ts";
export { renderContext } from "./context.ts";
export { renderLogLine } from "./events.ts";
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
export { BOUNCE_OPENING, BOX_TITLE, renderBounce } from "./ritual.ts";
export { aligned, bytes, duration, oneLine, plural, quoted, quotedFiles, quotedPath, quotedPaths } from "./text.ts";
export type { Voice } from "./voice.ts";
