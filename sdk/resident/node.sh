# Usage: sh node.sh NODE ARGUMENT...
#
# Runs NODE. An upgrade removes the folder of a version of Node, so if NODE is gone, this runs another that is new enough:
# a version beside it, as Homebrew, nvm, fnm, Volta, asdf, mise and snap keep them, or one in a usual place.

node=$1
shift
[ -x "$node" ] && exec "$node" "$@"

gone=/${node#/}
while [ ! -e "${gone%/*}/" ]; do gone=${gone%/*}; done
versions=${gone%/*}
# In any other folder, such as /tmp, the neighbours may be anybody's.
case ${versions##*/} in node*) ;; *) versions=/dev/null ;; esac

for other in "$versions"/*"${node#"$gone"}" "$(command -v node)" /opt/homebrew/bin/node /usr/local/bin/node /usr/bin/node; do
  case $("$other" --version 2>/dev/null </dev/null) in
    v20.19.* | v20.[2-9][0-9].* | v2[1-9].* | v[3-9][0-9].*) exec "$other" "$@" ;;
  esac
done
echo "unregret: $node is gone, and no other Node 20.19 or later was found." >&2
exit 1
