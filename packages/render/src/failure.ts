import type { PeerChanges } from "@abreast/coord";
import type { CommandFormat } from "./command-format.ts";
import { oneLine, quotedFiles } from "./text.ts";

/** Two lines. It does not say that the command failed, or why, since neither is known for sure. */
export function renderPeerChanges({ files, more }: PeerChanges, { cli }: CommandFormat): string {
  const byAuthors = Map.groupBy(files, ({ authors }) => authors.map(({ label }) => oneLine(label)).join(" and "));
  const listed = [...byAuthors].map(([labels, theirs]) => `${quotedFiles(theirs)} by ${labels}`).join("; ");
  return [
    `That result may come from others' uncommitted changes: ${listed}${more > 0 ? `; +${more} more` : ""}.`,
    `Leave those to them. \`${cli} run -- <command>\` runs it on HEAD plus your changes alone.`,
  ].join("\n");
}
