import type { ReportedCall } from "@abreast/coord";
import * as v from "valibot";
import type { Delivery } from "./adapter.ts";
import { jsonText, maybe, text } from "./fields.ts";

/** A client's tools by what they do. One that is not listed, as MCP tools never are, may do anything. */
export type Tools = Partial<Record<"shell" | "edit" | "patch" | "delegate" | "read", readonly string[]>>;

export function toolInputSchema() {
  const input = v.object({
    command: maybe(text()),
    cwd: maybe(text()),
    file_path: maybe(text()),
    notebook_path: maybe(text()),
  });
  return maybe(v.union([input, jsonText(input)]));
}

interface ToolUse {
  id: string | undefined;
  tool: string | undefined;
  command: string | undefined;
  file: string | undefined;
}

/** A shell or edit call whose input cannot be read is `other`: what it changes can only be noticed afterwards. */
export function describeCall(tools: Tools, use: ToolUse): { call: ReportedCall; bodies: Delivery["bodies"] } {
  const { id, tool = "unknown", command, file } = use;
  const described = (action: ReportedCall["action"], bodies: Delivery["bodies"] = {}, paths: string[] = []) => ({
    call: { id, tool, action, paths },
    bodies,
  });

  if (command && tools.shell?.includes(tool)) return described("shell", { command });
  if (command && tools.patch?.includes(tool)) return described("edit", { patch: command });
  if (file && tools.edit?.includes(tool)) return described("edit", {}, [file]);
  if (tools.delegate?.includes(tool)) return described("delegate");
  return described(tools.read?.includes(tool) ? "read" : "other");
}
