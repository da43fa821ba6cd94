import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sampleResources } from "../src/index.ts";

const root = mkdtempSync(join(tmpdir(), "abreast-system-"));
afterAll(() => rmSync(root, { recursive: true }));

test("a container's memory limit and pressure count before the machine's", async () => {
  const files = {
    "proc/meminfo": "MemTotal: 1000 kB\nMemAvailable: 900 kB\n",
    "proc/self/cgroup": "0::/pod/job\n",
    "proc/pressure/io": "some avg10=9.00 avg60=1.00\nfull avg10=7.50 avg60=1.00\n",
    "proc/pressure/cpu": "some avg10=1.00 avg60=2.00\n",
    "sys/fs/cgroup/pod/job/memory.max": "max\n",
    "sys/fs/cgroup/pod/job/cpu.pressure": "some avg10=1.00 avg60=45.00\n",
    "sys/fs/cgroup/pod/memory.max": "1000\n",
    "sys/fs/cgroup/pod/memory.current": "990\n",
    "sys/fs/cgroup/pod/memory.stat": "anon 900\ninactive_file 30\n",
  };
  for (const [path, text] of Object.entries(files)) await Bun.write(join(root, path), text);
  expect(sampleResources(root, root)).toMatchObject({
    memory_available_percent: 4,
    memory_stall_percent: null,
    io_stall_percent: 7.5,
    cpu_stall_percent: 45,
  });
});
