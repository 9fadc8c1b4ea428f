// For LD_PRELOAD. Read leases fail as they do on another user's files or, with SMB=1, on an SMB share whose
// server has granted no oplock.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int fcntl(int file, int command, ...) {
    if (command == F_SETLEASE) {
        errno = getenv("SMB") ? EAGAIN : EACCES;
        return -1;
    }
    va_list rest;
    va_start(rest, command);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    return (int)syscall(SYS_fcntl, file, command, argument);
}

int fstatfs(int file, struct statfs* system) {
    const int result = (int)syscall(SYS_fstatfs, file, system);
    if (getenv("SMB"))
        system->f_type = SMB2_SUPER_MAGIC;
    return result;
}
