/* The page's style and script, as two strings. The scripts are in the order that they need. */
    .section .rodata
    .globl page_style, page_script

page_style:
    .incbin "page.css"
    .byte 0

page_script:
    .incbin "format.js"
    .incbin "elements.js"
    .incbin "colours.js"
    .incbin "view.js"
    .incbin "marks.js"
    .incbin "tracks.js"
    .incbin "plot.js"
    .incbin "gestures.js"
    .incbin "legend.js"
    .incbin "files.js"
    .incbin "chart.js"
    .incbin "strips.js"
    .incbin "findings.js"
    .incbin "main.js"
    .byte 0

    .section .note.GNU-stack, "", %progbits
