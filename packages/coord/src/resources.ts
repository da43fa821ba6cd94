const GIB = 1024 ** 3;

/** Null where the system does not say. Stalls are the kernel's pressure averages. */
export interface Sample {
  memory_available_percent: number | null;
  memory_stall_percent: number | null;
  io_stall_percent: number | null;
  cpu_stall_percent: number | null;
  disk_free_bytes: number | null;
  disk_used_percent: number | null;
}

export interface Resources extends Sample {
  level: "normal" | "elevated" | "critical" | "unknown";
  /** The figures that set the level. */
  concerns: (keyof Sample)[];
}

export function assess(sample: Sample): Resources {
  // No comparison with NaN holds, so an unknown figure raises no concern.
  const of = (figure: keyof Sample): number => sample[figure] ?? Number.NaN;
  const critical = {
    memory_available_percent: of("memory_available_percent") <= 5,
    memory_stall_percent: of("memory_stall_percent") >= 50,
    io_stall_percent: of("io_stall_percent") >= 50,
    disk_free_bytes: of("disk_free_bytes") < GIB,
  };
  const elevated = {
    memory_available_percent: of("memory_available_percent") <= 10,
    memory_stall_percent: of("memory_stall_percent") >= 20,
    io_stall_percent: of("io_stall_percent") >= 20,
    cpu_stall_percent: of("cpu_stall_percent") >= 40,
    disk_free_bytes: of("disk_used_percent") >= 90 && of("disk_free_bytes") < 5 * GIB,
  };
  for (const [level, tests] of [
    ["critical", critical],
    ["elevated", elevated],
  ] as const) {
    const concerns = Object.entries(tests).flatMap(([figure, holds]) => (holds ? [figure as keyof Sample] : []));
    if (concerns.length > 0) return { level, concerns, ...sample };
  }
  return { level: sample.memory_available_percent === null ? "unknown" : "normal", concerns: [], ...sample };
}
