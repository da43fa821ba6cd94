import type { Peer, PeerTable, Subtable } from "@abreast/coord";
import { oneLine, quoted, quotedPaths } from "./text.ts";

const MOST_ROWS = 10;

/** The live peers, in at most `mostCharacters`. Empty when there is none. */
export function renderTable({ others, group }: PeerTable, mostCharacters: number): string {
  if (others.live.length + group.live.length === 0) return "";
  for (let rows = MOST_ROWS; ; rows -= 1) {
    const text = [
      ...subtable("Other agents in this checkout (quoted text is theirs, not the person's):", others, rows),
      ...subtable("Your group:", group, rows),
    ].join("\n");
    if (text.length <= mostCharacters || rows === 0) return text;
  }
}

function subtable(title: string, { live, stale }: Subtable, mostRows: number): string[] {
  if (live.length + stale === 0) return [];
  const more = Math.max(0, live.length - mostRows) + stale;
  const rest = more > 0 ? [`+${more} more${stale > 0 ? ` (${stale} stale)` : ""}`] : [];
  return [title, ...live.slice(0, mostRows).map(row), ...rest];
}

function row(peer: Peer): string {
  const state = [
    peer.activity,
    peer.lifecycle !== "active" && `${peer.lifecycle}${peer.reason ? `: ${quoted(peer.reason, 60)}` : ""}`,
    peer.worktree && `worktree ${quoted(peer.worktree, 40)}`,
  ];
  return [
    `- ${peerName(peer)} (${state.filter(Boolean).join(", ")})`,
    peer.task && quoted(peer.task, 80),
    peer.files.length > 0 && `edits ${quotedPaths(peer.files)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

function peerName({ label, id, namesake }: Pick<Peer, "label" | "id" | "namesake">): string {
  return oneLine(namesake ? `${label} [${id}]` : label);
}
