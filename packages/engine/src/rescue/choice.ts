import type { Copy } from "./copies.ts";

/**
 * The copy of a file that `restore` brings back when none is named. `copies` are newest first, and `current` is the
 * digest of what is there now. `isOwn` is given for a session; a person is offered anyone's work.
 */
export function chooseCopy(
  copies: Copy[],
  current: string | undefined,
  isOwn?: (copy: Copy) => boolean,
): Copy | undefined {
  const differs = ({ digest }: Copy): boolean => digest !== current;
  const isWork = ({ reason }: Copy): boolean => reason !== "found" && reason !== "replaced";
  const latest = copies.find((copy) => isWork(copy) && (isOwn?.(copy) ?? true));
  if (latest && differs(latest)) return latest;

  // The file has been worked on since it was lost.
  const destroyed = copies.find((copy) => (copy.reason === "lost" || copy.reason === "discarded") && differs(copy));
  if (destroyed || (isOwn && latest)) return destroyed;
  // What was there before its present holder began: a person's work, or that of a session that was taken over.
  return copies.find((copy) => differs(copy) && (!isWork(copy) || !latest || copy.owner !== latest.owner));
}
