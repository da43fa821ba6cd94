import type { Choice } from "@abreast/coord";
import type { Omission, Outset, RunResult } from "@abreast/engine";
import { shellWord } from "./branch.ts";
import type { CommandFormat } from "./command-format.ts";
import { oneLine, quoted, quotedPath, quotedPaths } from "./text.ts";

const MOST_NAMED = 5;
const MOST_COMMAND_COLUMNS = 100;
/** No command fails for want of an editor's or a client's settings, or of a cache. */
const NEVER_NEEDED =
  /(^|\/)(\.(claude|codex|cursor|gemini|github|idea|opencode|vscode|DS_Store)|__pycache__|coverage|\.\w*cache|[^/]*\.egg-info)(\/|$)/;

/** What a private tree cannot keep from the command. It is said before the command starts. */
export function warningsAtOutset({ checkoutPaths: [path], servers, installers, root }: Outset): string[] {
  const ports = servers.slice(0, MOST_NAMED).map(({ port, program }) => `port ${port} (${quoted(program)})`);
  return [
    path !== undefined &&
      `${quotedPath(path)} is in the checkout, with everyone's changes. A relative path is in the private tree.`,
    servers.length > 0 &&
      `A server of this checkout is up on ${ports.join(", ")}, and does not serve this run's code. Leave it running. ` +
        "If the command needs a server, have it start its own on $ABREAST_PORT, the first of ten ports that are this tree's alone.",
    installers.length > 0 &&
      `The installed packages are copies of the checkout's, where ${installers.map(nameOf).join(" and ")} changed ` +
        `${quotedPaths([...new Set(installers.flatMap(({ paths }) => paths))])}. If that matters to the command, have it install them first.`,
    root.includes("/.") &&
      `The private tree is ${quotedPath(root)}. Some programs, such as Express's sendFile, refuse a path with a hidden folder in it.`,
  ].filter((line) => line !== false);
}

export function changedInTree({ changed, root }: RunResult): string {
  return (
    `The command changed ${quotedPaths(changed, MOST_NAMED)} in the private tree, not in the checkout. ` +
    `The next run undoes that; until then, see ${root}`
  );
}

interface Invocation {
  /** The names as they were typed. */
  names: readonly string[];
  choice: Choice;
  command: readonly string[];
}

/** A failure for want of a peer's file, or of a build, would otherwise be blamed on the changes. */
export function leftOutOfRun(
  { omitted, missing }: RunResult,
  { names, choice, command }: Invocation,
  format: CommandFormat,
) {
  const typed = command.map(shellWord).join(" ");
  const again =
    oneLine(typed) === typed && !typed.includes("`") && typed.length <= MOST_COMMAND_COLUMNS ? typed : "COMMAND";
  const own = names.length > 0 || choice.owners?.length === 0 ? names : ["me"];
  const row = (omission: Omission): string => {
    const { of, paths } = omission;
    const name = "branch" in of ? `refs/heads/${of.branch}` : of.address;
    const words = [...new Set([...own, name])].map(shellWord);
    // What is left out of a chosen author's own work is in doubt, or else a flag has left it out.
    const flags = "id" in of && choice.owners?.includes(of.id) ? ["--inferred"] : [];
    const including = [format.cli, "run", ...words, ...flags, "--", again].join(" ");
    return `  ${nameOf(omission)}: ${quotedPaths(paths)}. To include them: \`${including}\``;
  };
  const more =
    omitted.length > MOST_NAMED ? [`  and those of ${omitted.slice(MOST_NAMED).map(nameOf).join(", ")}`] : [];
  const ignored = missing.filter((path) => !NEVER_NEEDED.test(path));
  return [
    omitted.length > 0 &&
      ["This run left out the changes of", ...omitted.slice(0, MOST_NAMED).map(row), ...more].join("\n"),
    ignored.length > 0 &&
      `The private tree lacks the ignored ${quotedPaths(ignored, 2 * MOST_NAMED)}. If the command needs that, build it ` +
        `through ${format.cli} run first or, if it is not built from the sources, name it in the setting run.link.`,
  ].filter((line) => line !== false);
}

function nameOf({ of }: Omission): string {
  return "branch" in of ? `the branch ${quoted(of.branch)}` : oneLine(of.label);
}
