import { jsoncTree, lineAt } from "@abreast/engine";
import { CliError } from "@abreast/render";
import { createScanner, getNodeValue, type Node } from "jsonc-parser/lib/esm/main.js";

export type JsonPath = readonly (string | number)[];
type Container = "object" | "array";

/** Edits JSON text in place. jsonc-parser's own `modify` reformats the neighbours of what it adds. */
export class JsonDocument {
  #text = "";
  #root: Node | undefined;

  constructor(
    readonly file: string,
    text: string,
  ) {
    this.#load(text);
  }

  get text(): string {
    return this.#text;
  }

  valueAt(path: JsonPath): unknown {
    const node = this.#nodeAt(path);
    return node && getNodeValue(node);
  }

  /** The elements of the list at `path`; none when there is no list. */
  listAt(path: JsonPath): unknown[] {
    const value = this.valueAt(path);
    return Array.isArray(value) ? value : [];
  }

  keysAt(path: JsonPath): string[] {
    const node = this.#nodeAt(path);
    return node?.type === "object" ? Object.keys(getNodeValue(node)) : [];
  }

  /** Whether `path` is an object or a list that holds nothing, not even a comment. */
  isEmptyAt(path: JsonPath): boolean {
    const node = this.#nodeAt(path);
    return node !== undefined && /^[[{]\s*[\]}]$/.test(this.#text.slice(node.offset, endOf(node)));
  }

  /** Appends to the list at `path`, making it and its parents where they are missing. */
  push(path: readonly string[], value: unknown): void {
    this.#append(this.#container(path, "array"), value);
  }

  /** Adds a property that is not there yet, making its parents where they are missing. */
  add(parent: readonly string[], key: string, value: unknown): void {
    this.#append(this.#container(parent, "object"), value, key);
  }

  remove(path: JsonPath): void {
    const value = this.#nodeAt(path);
    const item = value?.parent?.type === "property" ? value.parent : value;
    if (!item?.parent) return;
    const siblings = item.parent.children ?? [];
    const previous = siblings[siblings.indexOf(item) - 1];
    const commaAfter = this.#commaAfter(item);
    const commaBefore = commaAfter === undefined && previous ? this.#commaAfter(previous) : undefined;
    const before = without(this.#text.slice(0, item.offset), commaBefore);
    const after = without(this.#text, commaAfter).slice(endOf(item));
    // A line break stays when something else is on the item's line: a line comment above would swallow it.
    const endsLine = /^[ \t]*[\r\n]/.test(after);
    const head = endsLine ? before.trimEnd() : before.replace(/(?<=\S)[ \t]+$/, "");
    const isEmptied = head.length === item.parent.offset + 1 && /^\s*[\]}]/.test(after);
    this.#load(head + (isEmptied ? after.trimStart() : after));
  }

  #load(text: string): void {
    this.#root = jsoncTree(text, this.file);
    this.#text = text;
  }

  #nodeAt(path: JsonPath): Node | undefined {
    return path.reduce(childOf, this.#root);
  }

  #container(path: readonly string[], type: Container): Node {
    const node = this.#nodeAt(path);
    if (node?.type === type) return node;
    if (node) {
      const what = path.length > 0 ? `"${path.join(".")}"` : "the whole file";
      const problem = `${what} must be ${type === "array" ? "a list" : "an object"}`;
      throw new CliError(`${this.file}, line ${lineAt(this.#text, node.offset)}: ${problem}.`, "Correct that line.");
    }
    const key = path.at(-1);
    if (key !== undefined) this.add(path.slice(0, -1), key, type === "array" ? [] : {});
    else this.#load(`${this.#text}${/[^\s]$/.test(this.#text) ? this.#eol : ""}{}${this.#eol}`);
    return this.#container(path, type);
  }

  #append(container: Node, value: unknown, key?: string): void {
    const text = this.#text;
    const last = container.children?.at(-1);
    const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
    const isOneLine = this.#isOneLine(container);
    const outerContainer = container.parent?.parent;
    if (isOneLine && (last || (outerContainer && this.#isOneLine(outerContainer)))) {
      const at = last ? endOf(last) : container.offset + 1;
      this.#load(`${text.slice(0, at)}${last ? ", " : ""}${label}${JSON.stringify(value)}${text.slice(at)}`);
      return;
    }
    const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const outer = this.#eol + this.#indentOf(container);
    const lineStart = last ? this.#eol + this.#indentOf(last) : outer + step;
    const item = lineStart + label + JSON.stringify(value, null, step).replaceAll("\n", lineStart);
    // After any comments, so that each stays beside what it is about.
    const at = text.slice(0, endOf(container) - 1).trimEnd().length;
    if (!last) this.#load(text.slice(0, at) + item + (isOneLine ? outer : "") + text.slice(at));
    else if (this.#commaAfter(last) !== undefined) this.#load(`${text.slice(0, at)}${item},${text.slice(at)}`);
    else this.#load(`${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}${item}${text.slice(at)}`);
  }

  get #eol(): string {
    return /\r\n|\r|\n/.exec(this.#text)?.[0] ?? "\n";
  }

  #isOneLine(node: Node): boolean {
    return !/[\r\n]/.test(this.#text.slice(node.offset, endOf(node)));
  }

  #indentOf(node: Node): string {
    const lines = this.#text.slice(0, node.offset).split(/[\r\n]/);
    return /^[ \t]*/.exec(lines.at(-1) ?? "")?.[0] ?? "";
  }

  #commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.#text, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return this.#text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  }
}

/** Of two properties with one name the last counts, as it does for the clients. */
function childOf(node: Node | undefined, step: string | number): Node | undefined {
  if (typeof step === "number") return node?.type === "array" ? node.children?.[step] : undefined;
  if (node?.type !== "object") return undefined;
  return node.children?.findLast((property) => property.children?.[0]?.value === step)?.children?.[1];
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function without(text: string, offset: number | undefined): string {
  return offset === undefined ? text : text.slice(0, offset) + text.slice(offset + 1);
}
