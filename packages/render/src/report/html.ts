import { oneLine } from "../text.ts";

/** Markup that is safe to insert. */
export interface Html {
  markup: string;
}

type Content = Html | Html[] | string | number | false;

/** A template in which every value is escaped, unless it is markup that another template made. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return { markup: String.raw({ raw: parts }, ...values.map(markupOf)) };
}

function markupOf(content: Content): string {
  if (content === false) return "";
  if (Array.isArray(content)) return content.map(markupOf).join("\n");
  if (typeof content === "number") return content.toLocaleString("en");
  return typeof content === "string" ? Bun.escapeHTML(oneLine(content)) : content.markup;
}
