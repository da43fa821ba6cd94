import { authorsOf, ownerOf, select } from "@abreast/changes";
import { type ChosenFile, ownersOf, type Party, partyOf, shareOf, type Transaction } from "@abreast/coord";
import {
  type Access,
  chooseChanges,
  filesInHead,
  patchBetween,
  preview,
  selectionOf,
  type Workspace,
} from "@abreast/engine";
import { PERSON } from "@abreast/events-v3";
import type { Selection } from "@abreast/git";
import { oneLine, quoted } from "@abreast/render";
import { defineCommand } from "citty";
import { callerOf, openWorkspace, sessionFlag } from "../command-line/arguments.ts";
import { operandsOf } from "../command-line/operands.ts";
import { commandLineOf } from "../command-line/parse.ts";
import { page } from "../output/pager.ts";
import { printJson, usesColour } from "../output/print.ts";

/** The changes of `authors`, as the step from one selection to another. They lie on top of those of `needs`. */
interface Section {
  authors: Party[];
  needs: Party[];
  files: ChosenFile[];
  from: Selection;
  to: Selection;
}

export default defineCommand({
  meta: { name: "diff", description: "Show one author's changes alone, as a patch on HEAD" },
  args: {
    names: {
      type: "positional",
      required: false,
      description: "Whose changes. By default your own or, for a person, all",
    },
    paths: { type: "positional", required: false, description: "After --: only these files and folders" },
    stat: { type: "boolean", description: "Show only how much each file changed" },
    json: { type: "boolean", description: "Print JSON" },
    ...sessionFlag,
  },
  run(context) {
    const { args } = context;
    const workspace = openWorkspace();
    const caller = callerOf(workspace, args.session);
    const operands = operandsOf(workspace, caller, commandLineOf(context));
    const isEveryone = !caller && operands.ids.length === 0;
    const alone = (): Section[] => {
      const { authors, files, selection } = chooseChanges(workspace, caller, operands, "view");
      return [{ authors, needs: [], files, from: { ...selection, files: [] }, to: selection }];
    };
    const sections = isEveryone ? authorByAuthor(workspace, operands.paths) : alone();
    const show = ({ from, to }: Section, options: string[]): Buffer =>
      patchBetween(workspace.checkout, from, to, options);
    if (args.json) return printJson(sections.map((section) => jsonOf(section, show)));

    const options = [...(args.stat ? ["--stat", "--summary"] : PATCH), ...(usesColour() ? ["--color"] : [])];
    const parts = sections.flatMap((section) => [
      Buffer.from(isEveryone ? headingOf(section) : ""),
      show(section, options),
    ]);
    page(workspace.checkout, Buffer.concat(parts));
  },
});

const PATCH = ["--patch", "--binary"];

function authorByAuthor(workspace: Workspace, paths: string[]): Section[] {
  return preview(workspace, undefined, (tx, access) => {
    const all = filesInHead(tx, access, PERSON, { worktree: workspace.checkout.worktree.name, paths });
    return ownersOf(all.flatMap(({ weave }) => authorsOf(weave))).map((id) => sectionOf(tx, access, id, all));
  });
}

function sectionOf(tx: Transaction, access: Access, id: string, all: readonly ChosenFile[]): Section {
  const files = all
    .map((file) => ({ ...file, chosen: file.chosen.filter((author) => ownerOf(author) === id) }))
    .filter(({ chosen }) => chosen.length > 0);
  const steps = files.map((file) => {
    const after = withNeeds(file, file.chosen);
    const needs = after.authors.filter((author) => !file.chosen.includes(author));
    const before = withNeeds(file, needs);
    // Where each depends on the other, neither lies on top.
    const from = before.authors.length > needs.length ? withNeeds(file, []) : before;
    return { needs, from: { ...file, ...from }, to: { ...file, ...after } };
  });
  return {
    authors: [partyOf(tx, id)],
    needs: ownersOf(steps.flatMap(({ needs }) => needs)).map((other) => partyOf(tx, other)),
    files,
    from: selectionOf(
      access,
      steps.map(({ from }) => from),
    ),
    to: selectionOf(
      access,
      steps.map(({ to }) => to),
    ),
  };
}

function withNeeds(file: ChosenFile, authors: string[]) {
  let [taken, selected] = [authors, select(file.weave, authors)];
  while ("needs" in selected) {
    const more = [...new Set([...taken, ...selected.needs])];
    taken = more.length > taken.length ? more : authorsOf(file.weave);
    selected = select(file.weave, taken);
  }
  return { authors: taken, version: selected.version };
}

/** `git apply` skips these lines. */
function headingOf({ authors, needs }: Section): string {
  const who = authors.map(({ label, task }) => oneLine(label) + (task ? ` ${quoted(task)}` : ""));
  return `# ${who}${needs.length > 0 ? `, on top of ${needs.map(({ label }) => oneLine(label)).join(" and ")}` : ""}\n`;
}

function jsonOf(section: Section, show: (section: Section, options: string[]) => Buffer) {
  const named = (parties: Party[]) => parties.map(({ id, label }) => ({ instance_id: id, label }));
  const inferred = section.files.filter(({ chosen }) => chosen.some((author) => shareOf(author).mark === "inferred"));
  const counts = show(section, ["--numstat", "-z", "--no-renames"]).toString();
  const files = [...counts.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]*)\0/g)].map(([, added, removed, path]) => ({
    path,
    // A binary file has no lines.
    added: added === "-" ? null : Number(added),
    removed: removed === "-" ? null : Number(removed),
    inferred: inferred.some(({ file }) => file.path === path),
  }));
  return {
    authors: named(section.authors),
    on_top_of: named(section.needs),
    files,
    patch: show(section, PATCH).toString(),
  };
}
