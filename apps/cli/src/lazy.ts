// Merely initialising these would cost every hook milliseconds, and most hooks need neither.

export function guard(): typeof import("@abreast/guard") {
  return require("@abreast/guard");
}

export function jsonc(): typeof import("./jsonc.ts") {
  return require("./jsonc.ts");
}
