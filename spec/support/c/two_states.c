/* Runs one script in two Lua states at once, each on a thread of its own, with 0 or 1 as `...`. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>

typedef struct {
  const char *script;
  int number, failed;
} runner;

static void *run(void *context) {
  runner *own = context;
  lua_State *lua = luaL_newstate();
  luaL_openlibs(lua);
  own->failed = luaL_loadfile(lua, own->script);
  lua_pushinteger(lua, own->number);
  own->failed = own->failed || lua_pcall(lua, 1, 0, 0);
  if (own->failed) fprintf(stderr, "%s\n", lua_tostring(lua, -1));
  lua_close(lua);
  return NULL;
}

int main(int argc, char **argv) {
  runner runners[] = {{argv[1], 0, 1}, {argv[1], 1, 1}};
  pthread_t threads[2];
  for (int k = 0; k < 2; k++) pthread_create(&threads[k], NULL, run, &runners[k]);
  for (int k = 0; k < 2; k++) pthread_join(threads[k], NULL);
  return runners[0].failed || runners[1].failed;
}
