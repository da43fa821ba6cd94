import { heirOf, ownersOf } from "../change.ts";
import type { ClaimGroup } from "../claim-table.ts";
import { type Party, partyOf, type Situation, UNFINISHED } from "../claims/authors.ts";
import { nameOf } from "../files.ts";
import { isFamily } from "../session.ts";
import type { SignalOf } from "../signal.ts";
import type { Session } from "../view.ts";

/** Of a long output, this much of each end is searched: the first error is at one, and the summary at the other. */
const SEARCHED_CHARACTERS = 64 * 1024;
const MOST_OCCURRENCES = 100;
const LONGEST_PATH = 1024;
const MOST_SHOWN = 4;

/** Some clients give no exit code, and `npm test | tail` loses it. */
const READS_AS_FAILURE =
  /\b[1-9]\d{0,5} (fail(ed|ing|ures?)?|errors?)\b|^[ \t]{0,8}(FAIL|not ok|Traceback|npm error|error[:[]|\w{0,40}Error\b)|: error\b/m;
const PATH_CHARACTER = /[\p{L}\p{N}_./@-]/u;

/** How a command that ran the project's code has ended. None of it is stored. */
interface CommandResult {
  outcome: SignalOf<"tool_result">["outcome"];
  output: string;
  worktree: string;
  /** Where a path in the output leads, from the worktree's root, if there is such a file. */
  locate(written: string): string | undefined;
}

interface ChangedFile {
  path: string;
  authors: Party[];
}

/** Other sessions' uncommitted files, which may have decided a command's result. */
export interface PeerChanges {
  /** Those that the output names come first. */
  files: ChangedFile[];
  /** How many more there are. */
  more: number;
  /** To be remembered once the session has been told. */
  keys: string[];
}

/** Undefined when no peer's work can be behind the result, or the session has been told all this before. */
export function peerChangesBehind(
  situation: Situation,
  session: Session,
  result: CommandResult,
): PeerChanges | undefined {
  if (result.outcome === "refused" || result.outcome === "interrupted") return undefined;
  const { view } = situation;
  const isPeers = ({ worktree, parties }: ClaimGroup): boolean =>
    worktree === result.worktree && parties.some((id) => view.sessions[id] && id !== session.id);
  const held = view.claims.keys(isPeers);
  if (held.length === 0) return undefined;

  const output = Bun.stripANSI(endsOf(result.output));
  const failed = result.outcome === "failed" || READS_AS_FAILURE.test(output);
  // Most runs pass and name none of those files, and then no claim has to be parsed.
  if (!failed && !held.some(({ keys }) => keys.some((key) => output.includes(nameOf(key))))) return undefined;
  const changed = changedByOthers(situation, session, isPeers);
  const unfinished = changed.filter(({ authors }) => authors.some(({ presence }) => UNFINISHED.includes(presence)));
  // Finished work may lie uncommitted for days, so it takes both a failure and its name to bring it up.
  const named = (failed ? changed : unfinished).filter(({ path }) => isNamed(path, output, result.locate));
  const keys = [
    ...named.slice(0, MOST_SHOWN).map((file) => keyOf("named", [file])),
    ...(failed && unfinished.length > 0 ? [keyOf("failed", unfinished)] : []),
  ].filter((key) => !session.shown.remarks.includes(key));
  if (keys.length === 0) return undefined;

  const involved = [...new Set([...named, ...unfinished])];
  return { files: involved.slice(0, MOST_SHOWN), more: Math.max(0, involved.length - MOST_SHOWN), keys };
}

/** Newest first. The person is no peer, and `unknown`'s changes may be the session's own. */
function changedByOthers(
  situation: Situation,
  session: Session,
  wanted: (group: ClaimGroup) => boolean,
): ChangedFile[] {
  const { view } = situation;
  return view.claims
    .list(wanted)
    .map(({ file, claim }) => ({
      path: file.path,
      authors: ownersOf(claim.shares.map(({ id }) => heirOf(view, id)))
        .filter((id) => view.sessions[id] && !isFamily(view, id, session.id))
        .map((id) => partyOf(situation, id, claim)),
    }))
    .filter(({ authors }) => authors.length > 0)
    .reverse();
}

function endsOf(output: string): string {
  if (output.length <= 2 * SEARCHED_CHARACTERS) return output;
  return `${output.slice(0, SEARCHED_CHARACTERS)}\n${output.slice(-SEARCHED_CHARACTERS)}`;
}

/** Tools print a path from the root, from their own package or from `/`, and some only the file's name. */
function isNamed(path: string, output: string, locate: CommandResult["locate"]): boolean {
  const name = nameOf(path);
  const spellings = new Set<string>();
  let at = output.indexOf(name);
  for (let seen = 0; at >= 0 && seen < MOST_OCCURRENCES; seen++, at = output.indexOf(name, at + name.length)) {
    const end = at + name.length;
    if (/^\.?[\w/-]/.test(output.slice(end, end + 2))) continue;
    // The whole path may have a space in it.
    let start = output.endsWith(path, end) ? end - path.length : at;
    while (at - start < LONGEST_PATH && PATH_CHARACTER.test(output[start - 1] ?? "")) start--;
    spellings.add(output.slice(start, end));
  }
  return [...spellings].some((written) => {
    const found = locate(written);
    if (found !== undefined) return found === path;
    const tail = written.replace(/^(\.\.?\/)+/, "");
    return `/${path}`.endsWith(`/${tail}`) || (tail.endsWith(`/${path}`) && !tail.includes("node_modules/"));
  });
}

function keyOf(kind: string, files: readonly ChangedFile[]): string {
  const facts = files.flatMap(({ path, authors }) => authors.map(({ id }) => `${path}\0${id}`));
  return Bun.hash([kind, ...facts.sort()].join("\0")).toString(36);
}
