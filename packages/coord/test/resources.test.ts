import { expect, test } from "bun:test";
import { assess } from "../src/index.ts";

const GIB = 1024 ** 3;
const calm = {
  memory_available_percent: 10.1,
  memory_stall_percent: 19.9,
  io_stall_percent: 19.9,
  cpu_stall_percent: 39.9,
  disk_free_bytes: 5 * GIB,
  disk_used_percent: 95,
};

test.each([
  ["normal", {}],
  ["normal", { disk_free_bytes: GIB, disk_used_percent: 89.9 }],
  ["elevated", { memory_available_percent: 10 }],
  ["elevated", { memory_stall_percent: 20 }],
  ["elevated", { io_stall_percent: 20 }],
  ["elevated", { cpu_stall_percent: 40 }],
  ["elevated", { cpu_stall_percent: 100 }],
  ["elevated", { disk_free_bytes: 5 * GIB - 1, disk_used_percent: 90 }],
  ["critical", { memory_available_percent: 5 }],
  ["critical", { memory_stall_percent: 50 }],
  ["critical", { io_stall_percent: 50 }],
  ["critical", { disk_free_bytes: GIB - 1, disk_used_percent: 10 }],
  ["unknown", { memory_available_percent: null, cpu_stall_percent: null }],
])("%s: %j", (level, figures) => {
  expect(assess({ ...calm, ...figures }).level).toBe(level);
});
