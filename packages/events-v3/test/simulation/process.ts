import type { Disk, Lock } from "../../src/disk.ts";
import { Directory, File } from "./image.ts";

export interface Step {
  kind: "read" | "write" | "flush" | "lock" | "wait";
  path: string;
}

export interface Watcher {
  /** It may throw, to fail the step. */
  beforeStep?(step: Step): void;
  /** Asked of each flush that has something to flush. */
  skipsFlush?(): boolean;
}

export class Killed extends Error {}

/** A disk, and the kernel's table of locks on it. */
export class Machine {
  readonly locks = new Map<File, SimulatedProcess>();

  constructor(readonly root = new Directory()) {}

  spawn(watcher: Watcher = {}): SimulatedProcess {
    return new SimulatedProcess(this, watcher);
  }
}

/** The disk as one process sees it. Nothing blocks: a lock that is busy after one `wait` step has timed out. */
export class SimulatedProcess implements Disk {
  #dead = false;

  constructor(
    private readonly machine: Machine,
    private readonly watcher: Watcher,
  ) {}

  /** Its `catch` and `finally` blocks still run, but can no longer touch the disk. */
  kill(): never {
    this.#dead = true;
    for (const [file, holder] of this.machine.locks) if (holder === this) this.machine.locks.delete(file);
    throw new Killed();
  }

  read(path: string, offset = 0, most = Number.POSITIVE_INFINITY): Buffer | undefined {
    this.#step("read", path);
    return this.#file(path)?.content.subarray(offset, offset + most);
  }

  size(path: string): number {
    this.#step("read", path);
    return this.#file(path)?.content.length ?? 0;
  }

  exists(path: string): boolean {
    this.#step("read", path);
    return this.#find(path) !== undefined;
  }

  list(path: string): string[] {
    this.#step("read", path);
    const directory = this.#find(path);
    return directory instanceof Directory ? [...directory.names.keys()].sort() : [];
  }

  /** In two halves, so that a crash, a full disk or another process can come between them. */
  append(path: string, data: Uint8Array): void {
    this.#step("write", path);
    const file = this.#create(path);
    if (data.length === 0) return;
    file.append(data.subarray(0, data.length >> 1));
    this.#step("write", path);
    file.append(data.subarray(data.length >> 1));
  }

  truncate(path: string, length: number): void {
    this.#step("write", path);
    (this.#file(path) ?? absent(path)).truncate(length);
  }

  rename(from: string, to: string): void {
    this.#step("write", to);
    this.#parent(from).change({ unlink: nameOf(from), link: [nameOf(to), this.#find(from) ?? absent(from)] });
  }

  remove(path: string): void {
    this.#step("write", path);
    if (this.#find(path)) this.#parent(path).change({ unlink: nameOf(path) });
  }

  makeDirectory(path: string): void {
    if (this.#find(path)) return;
    this.#step("write", path);
    if (!this.#find(path)) this.#parent(path).change({ link: [nameOf(path), new Directory()] });
  }

  flush(path: string): void {
    this.#step("flush", path);
    const file = this.#file(path);
    if (file) this.#flush(file);
  }

  flushDirectory(path: string): void {
    this.#step("flush", path);
    this.#flush(this.#find(path) ?? absent(path));
  }

  lock(path: string, deadline: number): Lock | undefined {
    this.#step("lock", path);
    const file = this.#create(path);
    if (deadline > 0 && this.machine.locks.has(file)) this.#step("wait", path);
    return this.#take(file);
  }

  lockExisting(path: string): Lock | undefined {
    this.#step("lock", path);
    const file = this.#file(path);
    return file && this.#take(file);
  }

  #take(file: File): Lock | undefined {
    const { locks } = this.machine;
    if (locks.has(file)) return undefined;
    locks.set(file, this);
    return { release: () => locks.get(file) === this && locks.delete(file) };
  }

  #flush(node: File | Directory): void {
    if (!node.isFlushed && !this.watcher.skipsFlush?.()) node.flush();
  }

  #step(kind: Step["kind"], path: string): void {
    if (this.#dead) throw new Killed();
    this.watcher.beforeStep?.({ kind, path });
  }

  #find(path: string): File | Directory | undefined {
    let node: File | Directory | undefined = this.machine.root;
    for (const name of path.split("/")) if (name) node = node instanceof Directory ? node.names.get(name) : undefined;
    return node;
  }

  #file(path: string): File | undefined {
    const node = this.#find(path);
    return node instanceof File ? node : undefined;
  }

  #parent(path: string): Directory {
    const parent = this.#find(path.slice(0, path.lastIndexOf("/")));
    return parent instanceof Directory ? parent : absent(path);
  }

  #create(path: string): File {
    const existing = this.#file(path);
    if (existing) return existing;
    const file = new File();
    this.#parent(path).change({ link: [nameOf(path), file] });
    return file;
  }
}

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function absent(path: string): never {
  throw Object.assign(new Error(`ENOENT: ${path}`), { code: "ENOENT" });
}
