# shellcheck shell=sh disable=SC2154
# switch prefix= generation= proofs=: make a generation the live one. The last rename is the commit point.

cd "$prefix" || exit
[ -d "generations/$generation" ] || die "Generation $generation has been deleted. Run the command again."
[ -z "$(foreign_in_prefix "$prefix")" ] || die "edgeprov needs $prefix/current, and did not make it. Move it away."
next=.current.edgeprov-new
rm -rf $next
mkdir -p proofs $next
printf '%s\n' "$proofs" | replace "$prefix/proofs/$generation.json"
ln -s "generations/$generation" $next/current
sync
# Moving it into the folder replaces the link in one step. Older BusyBox has no mv -T.
mv -f $next/current ./
sync
rmdir $next
