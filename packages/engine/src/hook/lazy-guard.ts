/** Merely initialising the guard would cost every hook milliseconds, and most hooks do not need it. */
export function guard(): typeof import("@abreast/guard") {
  return require("@abreast/guard");
}
