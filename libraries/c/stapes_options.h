// `stapes export` sets this to 1 if the ROM holds a story. Otherwise the code for following a
// reader takes no flash. Only the library's own files include this.

#ifndef STAPES_STORIES
#define STAPES_STORIES 0
#endif
