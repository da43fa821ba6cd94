import { afterAll } from "bun:test";
import { dropHook } from "./compiled-hook.ts";

afterAll(dropHook);
