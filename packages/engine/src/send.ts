import { authorsOfLine, type FileRef, labelOf } from "@abreast/coord";
import { preview, submitAnd } from "./transactions/submit.ts";
import type { Caller, Workspace } from "./workspace.ts";

/** A session, or whoever wrote a line. */
export type Address = { session: string } | { file: FileRef; line: number };

interface Sent {
  label: string;
  isIdle: boolean;
  /** The caller is in a sandbox, and its next hook sends the message. */
  requested: boolean;
}

export function sendMessage(workspace: Workspace, caller: Caller | undefined, address: Address, text: string): Sent[] {
  const { recipients, about } = recipientsOf(workspace, caller, address);
  return recipients.map((to) => {
    const { value, requested } = submitAnd(workspace, caller, { command: "send", to, text, about }, ({ view }) => ({
      label: labelOf(view, to),
      isIdle: view.sessions[to]?.activity === "idle",
    }));
    return { ...value, requested };
  });
}

function recipientsOf(workspace: Workspace, caller: Caller | undefined, address: Address) {
  if ("session" in address) return { recipients: [address.session] };
  const { authors, about } = preview(workspace, caller, (tx) => authorsOfLine(tx, address.file, address.line));
  // If all have ended, the attempt to send to one of them says so.
  const present = authors.filter(({ presence }) => presence !== "ended");
  return { recipients: (present.length > 0 ? present : authors).map(({ id }) => id), about };
}
