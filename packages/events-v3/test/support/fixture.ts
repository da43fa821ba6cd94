import { type Disk, initialiseStore, Store, type StoreOptions } from "../../src/index.ts";
import { NEVER, STATE } from "../simulation/checks.ts";
import { Machine, type Step } from "../simulation/process.ts";
import { type Call, emitCall, type Holders, holders, tagsOf } from "./holders.ts";

/** Every drain rotates the WAL and seals the ledger. */
export const ALWAYS_SEAL = { walBytes: 1, segmentBytes: 1 };

/** An initialised store on a simulated disk, with ways to damage it. */
export class Fixture {
  readonly disk: Disk;

  constructor(
    private readonly options: StoreOptions = {},
    readonly machine = new Machine(),
  ) {
    this.disk = machine.spawn();
    if (!this.disk.exists(STATE)) initialiseStore(STATE, this.disk);
  }

  /** The store as a new process opens it. */
  open(beforeStep?: (step: Step) => void, options = this.options): Store<Holders> {
    return new Store(STATE, holders, { ...options, disk: this.machine.spawn({ beforeStep }) });
  }

  copy(): Fixture {
    return new Fixture(this.options, new Machine(this.machine.root.copy()));
  }

  /** Each call in a publish of its own. */
  publish(...calls: (Call | string)[]): this {
    for (const call of calls) {
      this.open().publish((draft) => emitCall(draft, typeof call === "string" ? { tag: call } : call), {
        deadline: NEVER,
      });
    }
    return this;
  }

  drain(options = this.options): this {
    this.open(undefined, options).drain(NEVER);
    return this;
  }

  /** What is in the ledger. */
  tags(): string[] {
    return tagsOf(this.open().events());
  }

  findings(): string[] {
    return this.open()
      .verify()
      .diagnostics.map(({ kind }) => kind);
  }

  paths(directory: string): string[] {
    return this.disk.list(`${STATE}/${directory}`).map((name) => `${STATE}/${directory}/${name}`);
  }

  get wal(): string {
    return this.paths("ready").at(-1) ?? "";
  }

  get ledger(): string {
    return this.paths("ledger").at(-1) ?? "";
  }

  read(path: string): Buffer {
    return this.disk.read(path) ?? Buffer.alloc(0);
  }

  lines(path: string): string[] {
    return this.read(path).toString().split("\n").slice(0, -1);
  }

  /** In place and flushed, as damage is. */
  write(path: string, content: Buffer | string): this {
    if (this.disk.exists(path)) this.disk.truncate(path, 0);
    this.disk.append(path, Buffer.from(content));
    this.disk.flush(path);
    return this;
  }

  writeLines(path: string, lines: (string | undefined)[]): this {
    return this.write(path, `${lines.join("\n")}\n`);
  }

  flip(path: string, offset: number): this {
    const content = Buffer.from(this.read(path));
    content.writeUInt8(content.readUInt8(offset) ^ 1, offset);
    return this.write(path, content);
  }

  /** Everything that was set aside. */
  evidence(): string {
    const records = this.paths("set-aside").map((path) => JSON.parse(this.read(path).toString()));
    const cases: { evidence_base64?: string }[] = records.flatMap((record) => record.cases ?? []);
    return cases.map(({ evidence_base64 = "" }) => Buffer.from(evidence_base64, "base64").toString()).join("\n");
  }
}

/** The steps of one kind that `work` takes, as paths. */
export function stepsOf(fixture: Fixture, kind: Step["kind"], work: (store: Store<Holders>) => unknown): string[] {
  const paths: string[] = [];
  work(fixture.open((step) => step.kind === kind && paths.push(step.path)));
  return paths;
}
