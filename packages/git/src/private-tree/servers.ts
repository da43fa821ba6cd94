import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "@abreast/events-v3";

/** A process that listens on a TCP port. It is found in the system's tables, and never connected to. */
export interface Server {
  port: number;
  pid: number;
  program: string;
}

/** The servers whose working directory `accepts`. */
export function serversIn(accepts: (folder: string) => boolean): Server[] {
  const servers = existsSync("/proc/net/tcp") ? fromProc(accepts) : fromLsof(accepts);
  return [...new Map(servers.map((server) => [server.port, server])).values()].sort((a, b) => a.port - b.port);
}

/** By the number of each listening socket. Only Linux tells this cheaply, and elsewhere it is empty. */
export function listeningPorts(): Map<string, number> {
  const tables = ["tcp", "tcp6"].map((name) => ofProcess(() => readFileSync(`/proc/net/${name}`, "utf8")));
  const rows = tables.join("").matchAll(/^ *\d+: \w+:(\w+) \S+ 0A(?: +\S+){5} +(\d+)/gm);
  return new Map(Array.from(rows, ([, port = "", socket]) => [`socket:[${socket}]`, Number.parseInt(port, 16)]));
}

function fromProc(accepts: (folder: string) => boolean): Server[] {
  const ports = listeningPorts();
  const pids = ports.size === 0 ? [] : readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => {
    if (!accepts(ofProcess(() => readlinkSync(`/proc/${pid}/cwd`)) ?? "")) return [];
    const program = ofProcess(() => readFileSync(`/proc/${pid}/comm`, "utf8").trim()) ?? "";
    return (ofProcess(() => readdirSync(`/proc/${pid}/fd`)) ?? []).flatMap((descriptor) => {
      const port = ports.get(ofProcess(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) ?? "");
      return port ? { port, pid: Number(pid), program } : [];
    });
  });
}

/** Undefined if the process has ended meanwhile, or is another user's. */
function ofProcess<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

function fromLsof(accepts: (folder: string) => boolean): Server[] {
  const lsof = Bun.which("lsof", { PATH: `${process.env.PATH}:/usr/sbin` });
  // Each field is a line that starts with a letter: `p` begins a process, `c` is its program, and `n` a file's name.
  const processes = (...args: string[]): string[] =>
    lsof ? `${Bun.spawnSync([lsof, "-nP", "-Fpcn", ...args], { timeout: 2000 }).stdout}`.split(/^p/m).slice(1) : [];
  const servers = processes("-iTCP", "-sTCP:LISTEN").flatMap((fields) =>
    Array.from(fields.matchAll(/^n.*:(\d+)$/gm), ([, port]) => ({
      port: Number(port),
      pid: Number.parseInt(fields, 10),
      program: /^c(.*)/m.exec(fields)?.[1] ?? "",
    })),
  );
  if (servers.length === 0) return [];
  const folders = processes("-a", "-dcwd", `-p${servers.map(({ pid }) => pid)}`);
  const inside = folders.filter((fields) => accepts(/^n(.*)/m.exec(fields)?.[1] ?? ""));
  return servers.filter(({ pid }) => inside.some((fields) => Number.parseInt(fields, 10) === pid));
}
