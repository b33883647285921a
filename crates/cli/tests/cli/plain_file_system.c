/* Runs a command for which every file system is as plain as some FUSE mounts are: it has no unnamed
 * files, no hard links, no exclusive rename and no fsync. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define FAIL(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define REFUSE(call, error) LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), FAIL(error)
#define REFUSE_FLAG(call, index, flag, error)                                     \
    LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3), LOAD(args[index]), \
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, flag, 0, 1), FAIL(error)

int main(int count, char **words) {
    struct sock_filter rules[] = {
        REFUSE(SYS_linkat, EPERM),
        REFUSE(SYS_fsync, ENOSYS),
        REFUSE_FLAG(SYS_openat, 2, O_TMPFILE & ~O_DIRECTORY, EOPNOTSUPP),
#ifdef SYS_open /* musl still uses the older calls, where they exist. */
        REFUSE(SYS_link, EPERM),
        REFUSE_FLAG(SYS_open, 1, O_TMPFILE & ~O_DIRECTORY, EOPNOTSUPP),
#endif
        REFUSE_FLAG(SYS_renameat2, 4, ~0u, EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    if (count > 1 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
        !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        execvp(words[1], words + 1);
    return 127;
}
