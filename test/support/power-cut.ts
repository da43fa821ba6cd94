// Power cuts for a whole command, git included. strace records the command's real system calls, and any moment of that
// record can be written out again as the folder that a power cut would have left.
//
// The disk is a journalling file system, which is what git assumes too. Changes of names reach it in their order, and a
// flush takes with it those up to the last that concerns the flushed file or folder. A file's bytes are safe only once
// that file has been flushed, so a new file may come back empty.
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Folder } from "./machine.ts";

const CALLS = "?open,openat,write,pwrite64,copy_file_range,chdir,/rename,/^(un)?link,/mkdir,?rmdir,/sync,/trunc";
const NOTHING = Buffer.alloc(0);

/** A file or a folder, whatever its names. Only working files keep their time, by which a journal knows them. */
interface Inode {
  mode: number;
  content: Buffer;
  mtimeNs?: bigint;
}

type Names = Map<string, Inode>;

type Call =
  | { is: "naming"; names: [path: string, inode: Inode | undefined][]; concerns: (Inode | undefined)[] }
  | { is: "write"; inode: Inode; content: Buffer }
  /** With no inode, of the whole file system. */
  | { is: "flush"; inode: Inode | undefined };

/** The power goes after `made` calls. Of their changes of names, those in the first `named` calls had reached the disk. */
export interface Cut {
  made: number;
  named: number;
  /** Whether the bytes that were never flushed had reached it too. */
  isLucky: boolean;
}

export class Recording {
  private readonly calls: Call[] = [];
  private readonly names: Names;
  /** Each inode's bytes when the recording began. */
  private readonly contents: Map<Inode, Buffer>;

  private constructor(private readonly root: string) {
    this.names = readTree(root);
    this.contents = new Map(this.names.values().map((inode) => [inode, inode.content]));
  }

  /** Runs a command that has to succeed. It throws unless the record explains all that the command did to the folder. */
  static async of(folder: Folder, command: string[], env: Record<string, string | undefined>): Promise<Recording> {
    const [recording, log] = [new Recording(folder.path), folder.machine.folder().at("calls")];
    const options = ["-fzyqq", "-xx", "-s1000000", "--seccomp-bpf", "-e", "signal=none", "-e", `trace=${CALLS}`];
    await folder.must([Bun.which("strace") ?? "strace", ...options, "-o", log, ...command], { env });
    const names = recording.follow(fs.readFileSync(log, "latin1"));
    const real = readTree(folder.path);
    for (const path of new Set([...names.keys(), ...real.keys()])) {
      const [inode, actual] = [names.get(path), real.get(path)];
      if (!inode || !actual?.content.equals(inode.content)) throw new Error(`the record does not explain ${path}`);
      Object.assign(inode, actual);
    }
    return recording;
  }

  /** Every cut that leaves something different. Up to the next flush, a later moment can leave all that an earlier can. */
  cuts(): Cut[] {
    const moments = [...this.calls.keys(), this.calls.length].filter(
      (at) => (this.calls[at]?.is ?? "flush") === "flush",
    );
    return moments.flatMap((made) => {
      const safe = this.namesFlushedBy(made);
      const later = [...this.calls.keys()].filter((at) => at >= safe && at < made && this.calls[at]?.is === "naming");
      const ends = [safe, ...later.map((at) => at + 1)];
      return ends.flatMap((named) => [false, true].map((isLucky) => ({ made, named, isLucky })));
    });
  }

  /** Whether the command had ended by then, and so had said that it was done. */
  isAfterEnd({ made }: Cut): boolean {
    return made === this.calls.length;
  }

  /** Replaces the folder with what the cut leaves of it. */
  leave({ made, named, isLucky }: Cut): void {
    const [names, written, flushed] = [new Map(this.names), new Map(this.contents), new Map(this.contents)];
    for (const [at, call] of this.calls.slice(0, made).entries()) {
      if (call.is === "write") written.set(call.inode, call.content);
      else if (call.is === "naming") at < named && rename(names, call.names);
      else
        for (const inode of call.inode ? [call.inode] : written.keys())
          flushed.set(inode, written.get(inode) ?? NOTHING);
    }
    fs.rmSync(this.root, { recursive: true });
    writeTree(names, isLucky ? written : flushed);
  }

  private namesFlushedBy(made: number): number {
    const ends = this.calls.slice(0, made).map((flush, at) => {
      if (flush.is !== "flush") return 0;
      const isTaken = (call: Call) => call.is === "naming" && (!flush.inode || call.concerns.includes(flush.inode));
      return this.calls.slice(0, at).findLastIndex(isTaken) + 1;
    });
    return Math.max(0, ...ends);
  }

  /** Turns strace's log into calls, and gives the names at its end. */
  private follow(log: string): Names {
    const [names, folders, offsets] = [new Map(this.names), new Map<string, string>(), new Map<Inode, number>()];
    const name = (...changes: [string, Inode | undefined][]): void => {
      const own = changes.filter(([path]) => names.has(dirname(path)));
      const concerns = own.flatMap(([path, inode]) => [names.get(dirname(path)), inode]);
      if (own.length > 0) this.calls.push({ is: "naming", names: own, concerns });
      rename(names, own);
    };
    const write = (inode: Inode | undefined, change: (content: Buffer) => Buffer): void => {
      if (!inode) return;
      inode.content = change(inode.content);
      this.calls.push({ is: "write", inode, content: inode.content });
    };

    for (const [, pid = "", call = "", rest = ""] of log.matchAll(/^(\d+) +(\w+)\((.*)\) += /gm)) {
      const { texts, paths, open } = argumentsOf(rest, folders.get(pid) ?? this.root);
      const [[from = "", to = ""], inode] = [paths, names.get(open[0] ?? "")];
      const lastNumber = /(\d+)$/.exec(rest)?.[1] ?? "";
      if (call === "chdir") folders.set(pid, from);
      else if (call.startsWith("open")) {
        if (rest.includes("O_CREAT") && !names.has(from))
          name([from, { mode: fs.constants.S_IFREG | (Number.parseInt(lastNumber, 8) & 0o755), content: NOTHING }]);
        const opened = /O_WRONLY|O_RDWR/.test(rest) ? names.get(from) : undefined;
        if (rest.includes("O_TRUNC")) write(opened, () => NOTHING);
        if (opened) offsets.set(opened, rest.includes("O_APPEND") ? opened.content.length : 0);
      } else if (inode && call.includes("write")) {
        const [bytes = NOTHING, at] = [texts[0], call === "write" ? (offsets.get(inode) ?? 0) : Number(lastNumber)];
        write(inode, (old) => Buffer.concat([old.subarray(0, at), bytes, old.subarray(at + bytes.length)]));
        offsets.set(inode, at + bytes.length);
      } else if (inode && call === "copy_file_range") write(names.get(open[1] ?? ""), () => inode.content);
      else if (call.includes("trunc")) write(inode ?? names.get(from), (old) => old.subarray(0, Number(lastNumber)));
      else if (inode && call.includes("sync"))
        this.calls.push({ is: "flush", inode: call === "syncfs" ? undefined : inode });
      else if (call.startsWith("mkdir")) name([from, { mode: fs.constants.S_IFDIR | 0o700, content: NOTHING }]);
      else if (call.startsWith("link")) name([to, names.get(from)]);
      else if (call.startsWith("unlink") || call === "rmdir") name([from, undefined]);
      else if (call.startsWith("rename"))
        name([from, rest.includes("RENAME_EXCHANGE") ? names.get(to) : undefined], [to, names.get(from)]);
    }
    return names;
  }
}

/** strace gives each string in hexadecimal, and after each descriptor the path that it is open on. */
function argumentsOf(call: string, workingFolder: string) {
  const [texts, paths, open]: [Buffer[], string[], string[]] = [[], [], []];
  for (const [, mark, hex = ""] of call.matchAll(/(["<])((?:\\x\w\w)*)[">]/g)) {
    const bytes = Buffer.from(hex.replaceAll("\\x", ""), "hex");
    if (mark === "<") open.push(`${bytes}`);
    else {
      texts.push(bytes);
      paths.push(resolve(open.at(-1) ?? workingFolder, `${bytes}`));
    }
  }
  return { texts, paths, open };
}

function rename(names: Names, changes: readonly [string, Inode | undefined][]): void {
  for (const [path, inode] of changes) {
    names.delete(path);
    if (inode) names.set(path, inode);
  }
}

function readTree(root: string): Names {
  const paths = ["", ...fs.readdirSync(root, { recursive: true, encoding: "utf8" }).sort()];
  return new Map(
    paths.map((path) => {
      const stats = fs.lstatSync(join(root, path), { bigint: true });
      const content = stats.isFile() ? fs.readFileSync(join(root, path)) : NOTHING;
      const mtimeNs = stats.isFile() && !path.startsWith(".git/") ? stats.mtimeNs : undefined;
      return [join(root, path), { mode: Number(stats.mode), content, mtimeNs }];
    }),
  );
}

function writeTree(names: Names, contents: ReadonlyMap<Inode, Buffer>): void {
  const made = new Map<Inode, string>();
  for (const [path, inode] of names) {
    const [{ mode, mtimeNs }, twin] = [inode, made.get(inode)];
    if (mode & fs.constants.S_IFDIR) fs.mkdirSync(path, { mode });
    else if (twin) fs.linkSync(twin, path);
    else fs.writeFileSync(path, contents.get(inode) ?? NOTHING, { mode });
    made.set(inode, path);
    // `utimes` would round the time.
    if (mtimeNs) Bun.spawnSync(["touch", "-md", `@${`${mtimeNs}`.replace(/\d{9}$/, ".$&")}`, path]);
  }
}
