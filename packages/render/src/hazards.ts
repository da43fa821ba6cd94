import type { Danger, Notice } from "@abreast/coord";
import type { CommandFormat } from "./command-format.ts";
import { oneLine, quoted, quotedFiles, quotedPath, quotedPaths } from "./text.ts";

const MOST_COMMITS = 3;

/** What the call would do, as its caller is told, and then as the peer is told once it has gone ahead. */
const HARMS: Record<Danger["kind"], [toCaller: string, toPeer: string]> = {
  history: ["rewrite or drop another agent's commit", "rewrite or drop a commit of yours (`git reflog` still has it)"],
  undo: ["undo another agent's commit", "undo what you committed"],
  overwrite: ["overwrite what another agent has committed", "overwrite what you committed"],
  branch: ["commit on a branch that another agent switched to", "commit on the branch that you switched to"],
  kill: ["kill processes by name, pattern or port, which can hit another agent's", "kill a process of yours"],
  dependencies: [
    "replace or remove dependencies under another agent's command",
    "replace or remove the dependencies under your command",
  ],
  borrowed_dependencies: [
    "change the packages of another worktree, which this one shares through a link or an environment",
    "change the packages that your worktree uses",
  ],
  switch: ["switch the branch under the other agents in this checkout", "switch the branch under you"],
  lock: ["remove a git lock that another agent's command may hold", "remove a git lock that your command holds"],
  backup: [
    "use a stash entry that another agent's commit hook may have made",
    "take the stash entry that your commit hook made",
  ],
  wiring: [
    "remove the hooks that keep agents here from harming each other's work",
    "remove Abreast's hooks, and leave your work unguarded",
  ],
  state: ["remove the record of who wrote what, and all that can be restored", "remove Abreast's records"],
  repository: ["remove the git repository that other agents are working in", "remove the repository"],
  worktree: ["remove a worktree that another agent is working in", "remove your worktree"],
};

/** Undefined for a reason that is about uncommitted lines. */
export function harmOfDanger(reason: string, to: "caller" | "peer"): string | undefined {
  return Object.entries(HARMS).find(([kind]) => kind === reason)?.[1][to === "caller" ? 0 : 1];
}

/** `who` begins a sentence. */
export function factOfDanger(who: string, danger: Danger): string {
  const { commits = [], files = [], branch, path = "", inferred, uncertain } = danger;
  const named = commits
    .slice(0, MOST_COMMITS)
    .map(({ id, subject }) => `${short(id)} ${subject && quoted(subject, 60)}`.trim());
  const more = commits.length > MOST_COMMITS ? ` +${commits.length - MOST_COMMITS} more` : "";
  const made = `${who} ${inferred ? "had a command running that seems to have made" : "made"} ${named.join(", ")}${more}`;
  const runs = `${who} ${inferred ? "put a command in the background, which may still be running" : "has a command running"}.`;
  switch (danger.kind) {
    case "history":
      return `${made}.${uncertain ? " Whether this reaches that far shows only when it runs." : ""}`;
    case "undo":
      return `${made}, and what you are committing lacks that change to ${quotedFiles(files)}.`;
    case "overwrite":
      return `${made}, which changed ${quotedFiles(files)}. You have not read that as it is now.`;
    case "branch":
      return `${who} ${inferred ? "seems to have switched" : "switched"} this checkout to ${quoted(branch?.to ?? "", 80)}. You were on ${quoted(branch?.from ?? "", 80)}.`;
    case "kill":
    case "dependencies":
    case "lock":
    case "backup":
      return runs;
    case "worktree":
      return `${who} is working in ${quotedPath(path)}.`;
    case "borrowed_dependencies":
      return `${who} is working there.`;
    case "switch":
      return `${who} is working here, and would be moved too.`;
    case "wiring":
    case "state":
    case "repository":
      return `${who} relies on ${quotedPath(path)}.`;
  }
}

export function adviceOnDanger({ kind, exclude }: Danger, gitVerbs: readonly string[], { cli }: CommandFormat): string {
  const option = `-e ${exclude && /^[\w./-]+$/.test(exclude) ? exclude : "<path>"}`;
  const leaveOut = gitVerbs.includes("clean")
    ? `Add \`${option}\` to \`git clean\` to exclude it.`
    : "Leave that path alone.";
  switch (kind) {
    case "history":
      return gitVerbs.includes("pull")
        ? `\`${cli} pull\` updates the branch and keeps everyone's work.`
        : "Check `git log`. A new commit, or `git revert` of your own, leaves theirs alone.";
    case "undo":
      return `The index or tree is older than HEAD. \`${cli} commit -m "<message>"\` commits only your own lines, on top of HEAD.`;
    case "overwrite":
      return "Read the file first, and keep their change.";
    case "branch":
      return `Do not switch back under them. \`${cli} commit --branch <new-branch> -m "<message>"\` commits your lines and leaves HEAD alone.`;
    case "switch":
      return `For a branch of your own, run \`${cli} commit --branch <name> -m "<message>"\`: it commits your lines there and moves nobody.`;
    case "borrowed_dependencies":
      return "Give this worktree packages of its own first: remove only the link, or make and use a new environment here.";
    case "kill":
      return "Find the id of the process that you started, and `kill` that id.";
    case "dependencies":
    case "lock":
    case "backup":
      return "Do something else until it is over.";
    case "wiring":
    case "worktree":
      return leaveOut;
    case "state":
    case "repository":
      return "";
  }
}

export function commitUndone(notice: Extract<Notice, { kind: "commit_undone" }>): string {
  const { commits, paths, other, isOwn } = notice;
  const whose = `${commits.slice(0, MOST_COMMITS).map(short).join(", ")}${commits.length > MOST_COMMITS ? " and more" : ""}`;
  const theirs = isOwn ? `your commit ${whose}` : `commit ${whose} of ${oneLine(other)}`;
  const during = `during a command of ${isOwn ? oneLine(other) : "yours"}`;
  const what = notice.in
    ? `commit ${short(notice.in)}, made ${during}, undid what ${theirs} did to ${quotedPaths(paths)}`
    : `${theirs} was rewritten or dropped ${during}`;
  return `${what}. \`git show ${short(commits[0] ?? "")}\` still has it. Unless that was meant, ${isOwn ? "check that it is still missing, and commit it again" : "tell the person"}.`;
}

function short(id: string): string {
  return id.slice(0, 10);
}
