import { existsSync, readFileSync, statfsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Sample } from "@abreast/coord";

/** Samples the machine, or the container where that is tighter. What the system does not say is left null. */
export function sampleResources(directory: string, root = "/"): Sample {
  const disk = statfsSync(directory);
  const [group = root] = groupDirs(root, "");
  const stall = (resource: string, line: string, average: string): number | null => {
    const files = [join(group, `${resource}.pressure`), join(root, "proc/pressure", resource)];
    const pattern = new RegExp(`^${line} .*?${average}=([\\d.]+)`, "m");
    return files.map((file) => numberIn(file, pattern)).find((value) => value !== undefined) ?? null;
  };
  return {
    memory_available_percent: memoryAvailable(root),
    memory_stall_percent: stall("memory", "full", "avg10"),
    io_stall_percent: stall("io", "full", "avg10"),
    cpu_stall_percent: stall("cpu", "some", "avg60"),
    disk_free_bytes: disk.blocks > 0 ? disk.bavail * disk.bsize : null,
    disk_used_percent:
      disk.blocks > 0 ? (100 * (disk.blocks - disk.bfree)) / (disk.blocks - disk.bfree + disk.bavail) : null,
  };
}

/** The two versions of control groups name the same three figures differently. */
const MEMORY_FILES = [
  { controller: "", limit: "memory.max", usage: "memory.current", cache: /^inactive_file (\d+)/m },
  {
    controller: "memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    cache: /^total_inactive_file (\d+)/m,
  },
];

function memoryAvailable(root: string): number | null {
  const meminfo = join(root, "proc/meminfo");
  const [available, total] = [/^MemAvailable: +(\d+)/m, /^MemTotal: +(\d+)/m].map((pattern) =>
    numberIn(meminfo, pattern),
  );
  const shares = available !== undefined && total ? [available / total] : [];
  for (const files of MEMORY_FILES) {
    for (const dir of groupDirs(root, files.controller)) {
      const [limit, usage] = [files.limit, files.usage].map((name) => numberIn(join(dir, name), /^(\d+)/));
      if (!limit || usage === undefined || limit > Number.MAX_SAFE_INTEGER) continue;
      // The kernel gives cached files back before it kills anything.
      const cache = numberIn(join(dir, "memory.stat"), files.cache) ?? 0;
      shares.push(Math.max(0, limit - usage + cache) / limit);
    }
  }
  return shares.length > 0 ? 100 * Math.min(...shares) : null;
}

/** This process's control group and those above it, each of which may set a limit. */
function groupDirs(root: string, controller: string): string[] {
  const line = new RegExp(`^\\d+:${controller}:(/.*)$`, "m");
  const dirs: string[] = [];
  for (let group = line.exec(textOf(join(root, "proc/self/cgroup")))?.[1]; group; ) {
    dirs.push(join(root, "sys/fs/cgroup", controller, group));
    group = group === "/" ? undefined : dirname(group);
  }
  return dirs.filter((dir) => existsSync(dir));
}

function numberIn(file: string, pattern: RegExp): number | undefined {
  const digits = pattern.exec(textOf(file))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function textOf(file: string): string {
  try {
    return existsSync(file) ? readFileSync(file, "utf8") : "";
  } catch {
    // Hidden by a sandbox, or switched off in the kernel. The box then says that the figure is unknown.
    return "";
  }
}
