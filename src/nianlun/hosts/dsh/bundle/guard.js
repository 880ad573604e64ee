// Keeps the agent's file tools out of the folders that the engine names.
import { realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'

const SEARCHES = new Set(['grep', 'glob'])

/** 'inside' when the call names a path in one of `folders`, 'above' when it would search down into one. */
export function trespass(name, args, cwd, folders) {
  const files = Array.isArray(args?.files) ? args.files.map((file) => file?.path) : []
  const named = [args?.file_path, args?.path, ...files].filter((path) => typeof path === 'string')
  if (named.length === 0 && SEARCHES.has(name)) named.push('.')
  if (named.length === 0) return undefined
  const paths = named.flatMap((path) => readings(path, cwd)).map(real)
  const guarded = folders.map(real)
  if (paths.some((path) => guarded.some((folder) => holds(folder, path)))) return 'inside'
  if (SEARCHES.has(name) && paths.some((path) => guarded.some((folder) => holds(path, folder)))) return 'above'
}

// `link/..` is one place to the file system and another to a tool that tidies the path first.
const readings = (path, cwd) => [
  resolve(cwd, path),
  isAbsolute(path) ? path : `${cwd}${sep}${path}`,
  ...(/^~([\\/]|$)/.test(path) ? [join(homedir(), path.slice(1))] : []),
]

/** Follows links, and takes the disk's own spelling, as far as the path exists. */
function real(path) {
  try {
    return realpathSync.native(path)
  } catch {
    return dirname(path) === path ? path : join(real(dirname(path)), basename(path))
  }
}

function holds(folder, path) {
  const way = relative(folder, path)
  return !isAbsolute(way) && way.split(sep)[0] !== '..'
}
