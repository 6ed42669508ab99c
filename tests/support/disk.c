#include "tests/support/disk.h"

#include "tests/support/bytes.h"
#include "tests/support/phosphord.h"
#include "tests/support/wait.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool disk_mount_small(void)
{
    const char *users = lasting_text("0 %d 1", getuid()),
               *groups = lasting_text("0 %d 1", getgid());
    mkdir(phosphord_state_dir(), 0700);
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        return false;
    bytes_to_file(bytes_of("deny"), "/proc/self/setgroups");
    bytes_to_file(bytes_of(users), "/proc/self/uid_map");
    bytes_to_file(bytes_of(groups), "/proc/self/gid_map");
    return mount("tmpfs", phosphord_state_dir(), "tmpfs", 0, "size=1064m") == 0;
}

void disk_resize(const char *size)
{
    ck_assert_int_eq(mount(NULL, phosphord_state_dir(), NULL, MS_REMOUNT, size), 0);
}

/* It cannot shrink below what it holds, and that may grow between the look and the change. */
static bool shrink_to_fit(void)
{
    struct statvfs disk;
    ck_assert_int_eq(statvfs(phosphord_state_dir(), &disk), 0);
    return mount(NULL, phosphord_state_dir(), NULL, MS_REMOUNT,
                 lasting_text("size=%lu", (disk.f_blocks - disk.f_bfree) * disk.f_frsize)) == 0;
}

void disk_fill(void)
{
    WAIT_UNTIL(shrink_to_fit());
}
