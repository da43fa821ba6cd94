import type { RitualStep } from "@abreast/coord";
import type { CommandFormat } from "./command-format.ts";
import { oneLine } from "./text.ts";

/** How a status box begins, and so how Stop finds one in a reply. */
export const BOX_TITLE = "┌─ agent-";

/** How a bounce begins, and so how it is known when a client hands it back as a prompt. */
export const BOUNCE_OPENING = "Abreast: this turn used tools but";

/** What never changes in a session. The peers and the ritual come with the first prompt. */
export function renderIntro(label: string, { cli }: CommandFormat): string {
  const rule = "Agents share files here: edit beside others' uncommitted lines, never over them.";
  const commands = `\`${cli} diff\`, \`commit -m\` (\`--branch B\` for a PR), \`undo\`, \`discard\` and \`run -- <test>\` act on your lines alone.`;
  return `Abreast: you are ${oneLine(label)}. ${rule} ${commands}`;
}

export function renderReminder({ cli }: CommandFormat, wantsBox: boolean): string {
  const box = wantsBox ? " and end your reply with the box it prints" : "";
  return `In any turn that uses tools, run \`${cli} status --task "<focus>"\`${box}.`;
}

export function renderBounce(missing: readonly RitualStep[], wantsBox: boolean, { cli }: CommandFormat): string {
  const lacks: Record<RitualStep, string> = {
    task: `a task (\`${cli} set-task\`)`,
    status: `a status check (\`${cli} status\`)`,
    box: "the status box at the end of the reply",
  };
  const list = missing.map((step) => lacks[step]).join(missing.length > 2 ? ", " : " and ");
  const run = missing.includes("task") ? `${cli} status --task "<focus>"` : `${cli} status`;
  const steps = [
    missing.some((step) => step !== "box") && `Run \`${run}\`.`,
    wantsBox ? "Keep your answer: give it again, and end it with the box." : "Keep your answer as it is.",
  ];
  return [`${BOUNCE_OPENING} lacks ${list}.`, ...steps.filter(Boolean)].join(" ");
}
