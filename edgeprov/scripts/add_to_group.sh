# shellcheck shell=sh disable=SC2154
# add_to_group prefix= USER GROUP [NODE...]: add the user to the group, and give it those nodes.

user=$1 group=$2
shift 2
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
