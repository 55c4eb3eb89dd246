// What listen.c needs from the machine that it runs on.

#include <stddef.h>

size_t read_sound(void *buffer, size_t bytes);  // returns the number of bytes that were read
void write_text(const char *text, size_t bytes);

int listen(void);
