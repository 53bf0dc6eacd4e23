#include "harness/installation.hpp"
#include "support/words.hpp"
#include "vm/launcher.hpp"

#include <unistd.h>

namespace bellhop::test {
namespace {

/// Two layers as `docker save` writes them. The second deletes a file of the first.
constexpr const char* make_archive = R"sh(
  mkdir -p image top/{etc,home/app,closed}
  echo old >root/etc/deleted; : >top/etc/.wh.deleted
  printf 'root:x:0:0::/root:/bin/sh\napp:x:1234:1235::/home/app:/bin/sh\n' >top/etc/passwd
  echo secret >top/closed/shadow; echo >top/setuid; chmod 4555 top/setuid
  tar -C root --owner=0 --group=0 -cf image/1.tar .
  tar -C top --owner=0 --group=0 --format=pax --pax-option=SCHILY.xattr.user.a:=b -cf image/2.tar etc
  tar -C top --owner=0 --group=42 --mode=0 -rf image/2.tar closed
  tar -C top --owner=1234 --group=1235 -rf image/2.tar home/app setuid
  cd image
  id() { printf '"sha256:%s"' "$(sha256sum <"$1" | cut -c -64)"; }
  cat >config.json <<END
{"architecture": "amd64", "os": "linux", "rootfs": {"type": "layers", "diff_ids": [$(id 1.tar), $(id 2.tar)]},
 "config": {"Env": ["PATH=/opt/bin:/bin", "KEPT=a \\"b\\" #c", "REPLACED=old"], "User": "app", "WorkingDir": "/srv/my app"}}
END
  echo '[{"Config": "config.json", "RepoTags": ["app:latest"], "Layers": ["1.tar", "2.tar"]}]' >manifest.json
  tar -czf '../app:1.tgz' ./*)sh";

TEST_CASE("an image archive keeps its owners, and gives commands its ENV, WORKDIR and USER") {
  const Launcher launcher(Vmm::emulated);
  output_of_script(make_archive, launcher.files);
  output_of_script("cp -r " + shell_quoted(launcher.kernel_folder) + R"sh( kernel; mkdir bin
    cp ')sh" BELLHOP_AGENT "' '" BELLHOP_COMMAND "'{,-monitor,-vsock-device} bin; chmod -R a+rX .",
                   launcher.files);

  std::string as_user;
  SUBCASE("for the user who runs the tests") {}
  if (::geteuid() == 0) {
    SUBCASE("for one who is not root") {
      as_user = "chown 65534 .; exec setpriv --reuid=65534 --regid=65534 --clear-groups";
    }
  }
  launcher.files.write("script", R"sh(
    bellhop sandbox build app --from app:1.tgz --vmm emulated --kernel kernel/vmlinux --modules kernel/modules \
      --memory 128M -e REPLACED=new --run 'echo "$KEPT|$PWD|$(id -un)" >~/set-up; touch here' >&2
    id=$(bellhop sandbox create app)
    trap 'bellhop sandbox delete $id; bellhop sandbox delete --template app; ls -A home/builds' EXIT
    export BELLHOP_ADDRESS=sandbox:$id
    bellhop exec sh -c 'cat ~/set-up; echo "$KEPT|$PWD|$(id -u):$(id -g)|$REPLACED|$PATH"'
    bellhop exec -u root -w / sh -c 'ls /etc/deleted 2>&1; stat -c "%n %u:%g %a" / tmp setuid closed/shadow home/app')sh");
  CHECK(output_of_script(
            as_user + " env -i PATH=$PWD/bin:/usr/bin HOME=$PWD BELLHOP_HOME=home sh -e script",
            launcher.files) == R"(a "b" #c|/srv/my app|app
a "b" #c|/srv/my app|1234:1235|new|/opt/bin:/bin
ls: /etc/deleted: No such file or directory
/ 0:0 755
tmp 0:0 1777
setuid 1234:1235 4555
closed/shadow 0:42 0
home/app 1234:1235 755
)");
}

}  // namespace
}  // namespace bellhop::test
