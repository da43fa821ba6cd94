import * as v from "valibot";
import type { TextEdit } from "../adapter.ts";
import { jsonText } from "../fields.ts";
import type { ToolInput } from "../tools.ts";

type Cell = Record<string, unknown>;

/** What NotebookEdit does to the file. Undefined for an insertion, whose cell gets a random id. */
export function notebookEditOf(input: NonNullable<ToolInput>): TextEdit | undefined {
  return input.cell_id && input.edit_mode !== "insert" ? { transform: (text) => edited(text, input) } : undefined;
}

function edited(text: string, input: NonNullable<ToolInput>): string | undefined {
  // An object schema would give a copy with its keys in another order.
  const hasCells = v.object({ cells: v.array(v.object({})) });
  const parsed = v.safeParse(jsonText(v.custom<{ cells: Cell[] }>((value) => v.is(hasCells, value))), text);
  if (!parsed.success) return undefined;
  const notebook = parsed.output;
  const { cells } = notebook;
  const cell = cells.find(({ id }) => id === input.cell_id) ?? cells.find((_, at) => `cell-${at}` === input.cell_id);
  if (!cell || (input.cell_type !== undefined && input.cell_type !== cell.cell_type)) return undefined;

  if (input.edit_mode === "delete") cells.splice(cells.indexOf(cell), 1);
  else
    Object.assign(
      cell,
      { source: input.new_source },
      cell.cell_type === "code" && { execution_count: null, outputs: [] },
    );
  return JSON.stringify(notebook, null, 1) + (text.endsWith("\n") ? "\n" : "");
}
