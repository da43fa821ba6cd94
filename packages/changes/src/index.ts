export { contains } from "./contains.ts";
export { diff, type Hunk } from "./diff.ts";
export type { Edit } from "./draft.ts";
export type { Mode, Version } from "./encoding.ts";
export { merge } from "./merge.ts";
export { carry, rebase, undo } from "./rebase.ts";
export { type Recorded, record, recordTogether } from "./record.ts";
export { discard, select } from "./select.ts";
export { type Share, sharesOf } from "./shares.ts";
export {
  type Author,
  authorsOf,
  baseOf,
  currentOf,
  isSameVersion,
  ownerOf,
  reassign,
  type Weave,
  weaveOf,
} from "./weave.ts";
