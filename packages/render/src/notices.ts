import type { Notice } from "@abreast/coord";
import { type CommandFormat, command } from "./command-format.ts";
import { oneLine, quoted, quotedPath, quotedPaths } from "./text.ts";

type NoticeOf<Kind extends Notice["kind"]> = Extract<Notice, { kind: Kind }>;

/** One line a notice, except that the files of one loss share a line. `ids` are the notices that a line tells. */
export function renderNotices(notices: readonly Notice[], format: CommandFormat): { text: string; ids: string[] }[] {
  return [...Map.groupBy(notices, subject).values()].flatMap((alike) => {
    const [first] = alike;
    const paths = [...new Set(alike.flatMap((notice) => ("path" in notice ? [notice.path] : [])))];
    return first ? [{ text: `Abreast: ${sentence(first, paths, format)}`, ids: alike.map(({ id }) => id) }] : [];
  });
}

function subject(notice: Notice): string {
  return "path" in notice ? JSON.stringify({ ...notice, id: "", path: "" }) : notice.id;
}

function sentence(notice: Notice, paths: string[], format: CommandFormat): string {
  const files = quotedPaths(paths, 5);
  switch (notice.kind) {
    case "message":
      return `message from ${oneLine(notice.from)}${notice.from.startsWith("agent-") ? " (a peer)" : ""}: ${quoted(notice.text)}`;
    case "taken_over":
      return `${oneLine(notice.by)} took over ${files} while you were away. Re-read before you rely on your changes there.`;
    case "released":
      return `${oneLine(notice.by)} released your claim on ${files}. Others may now change it.`;
    case "disturbed":
      return disturbance(notice, paths, format);
    case "disturbed_peer":
      return (
        `${files}, held by ${oneLine(notice.holder)}, was ${HOW[notice.how]} during your command. If the command did that, ` +
        `do not repeat it, and tell the user. The holder has been told, and can use \`${format.cli} restore\`.`
      );
    case "awaited":
      return (
        `${oneLine(notice.by)} is waiting for ${quotedPaths(notice.paths, 5)}. ` +
        `When you are done there, commit or run ${command(format, "release", places(notice.paths))}.`
      );
    case "deadlock":
      return `${cycleOf(notice.cycle)} ${oneLine(notice.yielder)} has been asked to yield.`;
    case "head_moved":
      return `HEAD moved from ${quoted(notice.from, 80)} to ${quoted(notice.to, 80)}. Files may differ, and commits now go there.`;
    case "rejected":
      return `your \`${format.cli} ${notice.command}\` from the sandbox was not applied. ${notice.reason}`;
  }
}

const HOW = { removed: "removed", reverted: "reverted to HEAD", overwritten: "overwritten", changed: "changed" };

function disturbance({ how, by, restorable }: NoticeOf<"disturbed">, paths: string[], format: CommandFormat): string {
  const files = paths.length === 1 ? `${quotedPath(paths[0] ?? "")} was` : `${quotedPaths(paths, 5)} were`;
  if (how === "changed") {
    return `${files} changed outside your calls, perhaps by the user or a formatter. Re-read before editing again, and keep that change.`;
  }
  const unclear = how === "overwritten" ? " while a command of yours and one of a peer's both ran" : "";
  const cause = by ? ` during a command of ${oneLine(by)}` : unclear;
  const all = paths.length > 5 ? ` (\`${format.cli} restore\` lists the rest)` : "";
  const remedy = restorable
    ? `Unless that was meant, ${command(format, "restore", places(paths))} brings your work back${all}.`
    : `There is no copy of your last change; \`${format.cli} restore\` lists what there is.`;
  return `${files} ${HOW[how]}${cause}, with your uncommitted work. ${remedy}`;
}

function places(paths: readonly string[]): { path: string }[] {
  return paths.map((path) => ({ path }));
}

export function cycleOf(labels: readonly string[]): string {
  return `These sessions wait for each other: ${[...labels, labels[0] ?? ""].map(oneLine).join(" -> ")}.`;
}
