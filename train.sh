#!/usr/bin/env bash
# Set up .venv if needed, and train a paraphrase model. The flags are those of `paraphrase train`.
# With no --data, it trains on the bundled sample and shows some paraphrases.
save_dir=model sample=true previous=
for argument in "$@"; do
    for flag in "$argument" "$previous=$argument"; do # `--flag=value` or `--flag value`
        case $flag in
        --save_dir=*) save_dir=${flag#*=} ;;
        --data=*) sample=false ;;
        --use_gpu=[Tt][Rr][Uu][Ee] | --use_gpu=1) GAIXIE_SETUP=--gpu ;;
        -h | --help) save_dir= ;;
        esac
    done
    previous=$argument
done
source "$(dirname "$0")/scripts/environment.sh"

"$PYTHON" -m paraphrase train "$@"
[ -d "$save_dir" ] || exit 0
(cd -- "$save_dir" && pwd) >"$ROOT/.last-model"
if $sample; then
    "$PYTHON" -m paraphrase generate --model "$save_dir" 怎么修改收货地址 为什么我的订单还没有发货 在哪里可以查看退款进度
fi
