import type { Random } from "../support/random.ts";

/** Far smaller than a real one, so that a row spans several. */
const SECTOR_BYTES = 96;
const EMPTY: Buffer = Buffer.alloc(0);

/** A file as processes see it, as the platter has it, and the writes in between. Buffers are never changed. */
export class File {
  #durable: Buffer;
  #unflushed: (Buffer | number)[] = [];

  constructor(public content = EMPTY) {
    this.#durable = content;
  }

  append(data: Uint8Array): void {
    this.content = Buffer.concat([this.content, data]);
    this.#unflushed.push(Buffer.from(data));
  }

  truncate(length: number): void {
    this.content = this.content.subarray(0, length);
    this.#unflushed.push(length);
  }

  flush(): void {
    this.#durable = this.content;
    this.#unflushed = [];
  }

  get isFlushed(): boolean {
    return this.#unflushed.length === 0;
  }

  copy(): File {
    const copy = new File(this.#durable);
    copy.content = this.content;
    copy.#unflushed = [...this.#unflushed];
    return copy;
  }

  /** The file's length is that of some moment since its last flush. Any unflushed sector within it may be zeros. */
  afterPowerCut(random: Random): File {
    const count = random.chance(0.5) ? this.#unflushed.length : random.below(this.#unflushed.length + 1);
    let content = this.#durable;
    let safeBytes = content.length;
    for (const write of this.#unflushed.slice(0, count)) {
      content = typeof write === "number" ? content.subarray(0, write) : Buffer.concat([content, write]);
      safeBytes = Math.min(safeBytes, content.length);
    }
    if (content.length === safeBytes) return new File(content);

    if (random.chance(0.25)) content = content.subarray(0, safeBytes + random.below(content.length - safeBytes));
    const holeRate = random.pick([0, 0, 0.2, 0.5]);
    for (let start = safeBytes - (safeBytes % SECTOR_BYTES); start < content.length; start += SECTOR_BYTES) {
      if (random.chance(holeRate))
        content.fill(0, Math.max(start, safeBytes), Math.min(start + SECTOR_BYTES, content.length));
    }
    return new File(content);
  }
}

type Node = File | Directory;

/** One atomic change: a name is given, or taken away, or both at once. */
interface Change {
  link?: [name: string, node: Node];
  unlink?: string;
}

export class Directory {
  names = new Map<string, Node>();
  #durable = new Map<string, Node>();
  #unflushed: Change[] = [];

  change(change: Change): void {
    applyChange(this.names, change);
    this.#unflushed.push(change);
  }

  flush(): void {
    this.#durable = new Map(this.names);
    this.#unflushed = [];
  }

  get isFlushed(): boolean {
    return this.#unflushed.length === 0;
  }

  /** What a kill leaves: everything, with nothing more flushed than before. */
  copy(copies = new Map<Node, Node>()): Directory {
    const copyOf = (node: Node): Node => {
      if (!copies.has(node)) copies.set(node, node.copy(copies));
      return copies.get(node) as Node;
    };
    const copyAll = (names: Map<string, Node>) => new Map([...names].map(([name, node]) => [name, copyOf(node)]));
    const copy = new Directory();
    copy.names = copyAll(this.names);
    copy.#durable = copyAll(this.#durable);
    copy.#unflushed = this.#unflushed.map(({ link, unlink }) => ({ unlink, link: link && [link[0], copyOf(link[1])] }));
    return copy;
  }

  /** Each unflushed change is kept or dropped on its own, which is more than a journalling file system would do. */
  afterPowerCut(random: Random): Directory {
    const names = new Map(this.#durable);
    const keepRate = random.pick([0, 0.5, 0.5, 1, 1]);
    for (const change of this.#unflushed) if (random.chance(keepRate)) applyChange(names, change);
    const survivor = new Directory();
    for (const [name, node] of names) survivor.names.set(name, node.afterPowerCut(random));
    survivor.flush();
    return survivor;
  }
}

function applyChange(names: Map<string, Node>, { link, unlink }: Change): void {
  if (unlink !== undefined) names.delete(unlink);
  if (link) names.set(...link);
}
