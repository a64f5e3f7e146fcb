# shellcheck shell=sh
# admit PREFIX USER GROUP [NODE...]: put the user in the group, and give those nodes to the group.

prefix=$1 user=$2 group=$3
shift 3
for node; do
    chown ":$group" "$node"
    chmod g+rw "$node"
done
case " $(id -Gn "$user") " in
*" $group "*) ;;
*)
    remember "$prefix" member "$user of $group"
    if command -v usermod >/dev/null; then usermod -aG "$group" "$user"; else addgroup "$user" "$group"; fi
    ;;
esac
